package memfs

import "bytes"

// LoseUnsynced is a power cut: every open file falls back to its synced length and stays open,
// and its Writer fails from then on.
func (d *Disk) LoseUnsynced() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.root.eachFile("", func(_ string, file *node) {
		file.data, file.holder = file.data[:file.synced:file.synced], nil
	})
}

// Files returns a copy of every file, by path.
func (d *Disk) Files() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string][]byte{}
	d.root.eachFile("", func(name string, file *node) { files[name] = bytes.Clone(file.data) })
	return files
}

// IsOpen reports whether name is a file that was neither closed nor cut.
func (d *Disk) IsOpen(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	found := d.find(name)
	return found != nil && found.open
}
