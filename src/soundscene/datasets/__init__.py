"""Where clips come from: the manifest, downloads, folders, clip lists, synthetic scenes."""
