package decode

import (
	"bytes"
	"math/bits"

	"bucketsink/internal/jsonscan"
)

// Names finds members of an object by name, in time that does not depend on the number of names.
// A key spelt exactly like the name wins over one that differs in the case of ASCII letters;
// among equals the last wins. It is immutable.
type Names struct {
	names   []string
	lengths uint64  // a bit for each name's length modulo 64, which turns most other keys away
	slots   []int32 // open addressing; a name's index plus one
}

// NewNames indexes names.
func NewNames(names []string) *Names {
	n := &Names{names: names, slots: make([]int32, 4<<bits.Len(uint(len(names))))}
	for i, name := range names {
		n.lengths |= 1 << (len(name) % 64)
		at := n.slotOf([]byte(name))
		for n.slots[at] != 0 {
			at = n.after(at)
		}
		n.slots[at] = int32(i + 1)
	}
	return n
}

func (n *Names) slotOf(key []byte) int {
	var hash uint32
	for _, c := range key {
		hash = hash*33 + uint32(c|0x20)
	}
	return int(uint64(hash*0x9E3779B1) * uint64(len(n.slots)) >> 32)
}

func (n *Names) after(slot int) int { return (slot + 1) & (len(n.slots) - 1) }

// match pushes the member for each name onto d.matches, and returns them. The caller pops them.
func (d *Decoder) match(object jsonscan.Node, n *Names, taking bool) []jsonscan.Node {
	base := len(d.matches)
	for range n.names {
		d.matches = append(d.matches, jsonscan.Root)
	}
	found := d.matches[base:]
	for member := range d.document.Children(object) {
		key := d.document.Key(member)
		if n.lengths&(1<<(uint(len(key))%64)) == 0 {
			continue
		}
		for at := n.slotOf(key); n.slots[at] != 0; at = n.after(at) {
			i := n.slots[at] - 1
			if name := n.names[i]; string(key) == name || sameName(key, name) {
				if found[i] == jsonscan.Root || d.replaces(key, found[i], name, taking) {
					found[i] = member
				}
			}
		}
	}
	return found
}

// replaces decides between a key and an earlier member that both match name.
func (d *Decoder) replaces(key []byte, earlier jsonscan.Node, name string, taking bool) bool {
	earlierKey := d.document.Key(earlier)
	if !bytes.Equal(earlierKey, key) {
		return string(earlierKey) != name
	}
	if taking {
		d.mark(earlier, whole) // an overwritten value is no field, so it is not left over
	}
	return true
}

func sameName(key []byte, name string) bool {
	if len(key) != len(name) {
		return false
	}
	for i, c := range key {
		if lower := c | 0x20; c != name[i] && (lower != name[i]|0x20 || lower-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}
