"""What the routes of the panel and of Hermes need beyond the services of the views."""
