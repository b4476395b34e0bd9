"""One router per job. Handlers find what they share on `request.app.state`: `service`, `access` and `hub`."""
