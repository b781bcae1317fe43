"""One small counting protocol and its two engines."""
