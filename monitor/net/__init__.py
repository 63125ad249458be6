"""The one owner of HTTP: TLS, proxies, access, deadlines, size limits and error reasons."""
