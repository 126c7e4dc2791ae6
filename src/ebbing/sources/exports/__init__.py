"""The export archives of chat services, one module each."""

from ebbing.sources.exports.chatgpt import ChatGPT
from ebbing.sources.exports.claude_ai import ClaudeAI

EXPORTS = (ChatGPT(), ClaudeAI())
