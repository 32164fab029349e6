"""Speed and accuracy beside the peers that are installed: `python -m benchmarks [NAME...]`."""
