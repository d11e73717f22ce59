"""What all layers share: errors, settings, files, threads and memory."""

VERSION = "0.3.0"
