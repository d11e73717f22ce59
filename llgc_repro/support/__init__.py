"""What all layers share: errors, settings, files, threads and memory."""
