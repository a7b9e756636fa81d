"""Who speaks when: change detection, clustering and naming, fed block by block."""
