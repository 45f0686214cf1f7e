"""The tools of llama.cpp and of its forks."""
