"""The HTTP server around the routes. It is imported only once it is switched on."""
