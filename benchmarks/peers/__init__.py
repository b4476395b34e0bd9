"""Our server and its peers, in turn, on one frozen trace. docs/performance.md has the method and the results."""
