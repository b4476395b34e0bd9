"""The supervisor star: typed bodies, who may see what, and who may do what."""
