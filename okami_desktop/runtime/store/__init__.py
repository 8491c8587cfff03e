"""SQLite files and their append-only migrations."""
