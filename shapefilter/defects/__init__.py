"""What is wrong with a mesh: measured once for each, and then graded, also against examples."""
