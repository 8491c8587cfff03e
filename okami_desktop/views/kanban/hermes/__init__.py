"""One of Hermes' own boards, in place of ours."""
