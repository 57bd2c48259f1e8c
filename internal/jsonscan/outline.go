package jsonscan

import "encoding/binary"

// outline remembers the keys of the outermost object. The records of a topic mostly repeat them,
// and comparing a key is quicker than validating it and looking it up.
type outline struct {
	keys    []knownKey
	text    []byte
	version uint64
}

type knownKey struct {
	words, masks [2]uint64 // the text, if it is short
	span                   // in outline.text; with the closing quote
	node         Node
	short        bool // two words hold it, and it has no escape
}

// Outline is a number that stays the same from one scan to the next only if the outermost object
// has the same keys, at the same nodes. It means nothing for any other kind of value.
func (d *Document) Outline() uint64 { return d.outline.version }

// isNext tells whether text starts with the key, and the outline still holds.
func (k *knownKey) isNext(text *[16]byte, node Node) bool {
	return k.short && k.node == node &&
		binary.LittleEndian.Uint64(text[:8])&k.masks[0] == k.words[0] &&
		binary.LittleEndian.Uint64(text[8:])&k.masks[1] == k.words[1]
}

// note makes key, which has its closing quote, that of the nth member.
func (o *outline) note(n int, key []byte, node Node, escaped bool) {
	if n < len(o.keys) {
		if known := &o.keys[n]; string(key) == string(o.text[known.from:known.to]) {
			if known.node != node {
				known.node = node
				o.version++
			}
			return
		}
	}
	o.cut(n)
	var text, mask [16]byte
	for i := range copy(text[:], key) {
		mask[i] = 0xFF
	}
	o.keys = append(o.keys, knownKey{
		words: wordsOf(&text), masks: wordsOf(&mask), span: span{int32(len(o.text)), int32(len(o.text) + len(key))},
		node: node, short: len(key) <= len(text) && !escaped,
	})
	o.text = append(o.text, key...)
	o.version++
}

func wordsOf(text *[16]byte) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(text[:8]), binary.LittleEndian.Uint64(text[8:])}
}

// cut forgets all but the first n keys.
func (o *outline) cut(n int) {
	if n < len(o.keys) {
		o.text, o.keys = o.text[:o.keys[n].from], o.keys[:n]
		o.version++
	}
}
