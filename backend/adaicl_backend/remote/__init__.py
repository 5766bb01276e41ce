"""The client of OpenAI-compatible servers, and a language model behind one."""
