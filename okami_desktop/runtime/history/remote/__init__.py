"""History from an SSH host: the same readers and writer, fed in few round trips."""
