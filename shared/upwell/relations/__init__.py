"""Terms that rise and fall together, after Daoud and Daoud (2016): daily timelines compared by dynamic time warping."""
