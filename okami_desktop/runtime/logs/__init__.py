"""The logs of every agent on every host, as one stream."""
