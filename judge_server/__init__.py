"""The judge: its model runtime, and the HTTP server around it."""
