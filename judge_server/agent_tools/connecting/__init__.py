"""Writing our part of an agent tool's settings, and finding what is wrong with it."""

from judge_server.agent_tools.connecting.connection import Connection
from judge_server.agent_tools.connecting.hooks import ClaudeCodeConnection, CodexConnection
from judge_server.agent_tools.connecting.mu import MuConnection

CONNECTIONS: dict[str, type[Connection]] = {
    kind.name: kind for kind in (ClaudeCodeConnection, CodexConnection, MuConnection)
}
