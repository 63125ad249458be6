"""One file a protocol: open a conversation, send a message, get a Reply."""
