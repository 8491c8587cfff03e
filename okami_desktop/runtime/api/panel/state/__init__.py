"""The state of the contract: sections, and the one builder that all clients share."""
