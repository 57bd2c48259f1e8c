package batch

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/pierrec/lz4/v4"
)

// The LZ4 frame format. The library's frame reader copies each block through buffers of up to
// 4 MiB and refuses the wrong header checksum that Kafka wrote before 0.10, so only its block
// decoder is used. A frame's checksums are passed over: the batch's own has covered these bytes.
const (
	lz4Magic          = 0x184D2204
	lz4SkippableMagic = 0x184D2A50 // with any low four bits

	lz4VersionMask     = 0xC0
	lz4Version         = 0x40
	lz4Independent     = 0x20
	lz4BlockChecksums  = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04
	lz4DictionaryID    = 0x01

	lz4Stored = 1 << 31 // in a block's size
	lz4Window = 64 << 10
)

var errLZ4Frame = errors.New("not an LZ4 frame")

// lz4Input is what is left of the frames. Reading past its end sets short.
type lz4Input struct {
	rest  []byte
	short bool
}

func (in *lz4Input) take(n uint32) []byte {
	if uint64(n) > uint64(len(in.rest)) {
		in.rest, in.short = nil, true
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *lz4Input) uint32() uint32 {
	if field := in.take(4); field != nil {
		return binary.LittleEndian.Uint32(field)
	}
	return 0
}

func (in *lz4Input) skipIf(flag byte, n uint32) {
	if flag != 0 {
		in.take(n)
	}
}

func unpackLZ4(dst, src []byte, limit int) ([]byte, error) {
	in := lz4Input{rest: src}
	var err error
	for len(in.rest) > 0 && err == nil {
		switch magic := in.uint32(); {
		case magic == lz4Magic:
			dst, err = unpackLZ4Frame(dst, &in, limit)
		case magic&^0xF == lz4SkippableMagic:
			in.take(in.uint32())
		default:
			err = errLZ4Frame
		}
	}
	if in.short {
		return nil, io.ErrUnexpectedEOF
	}
	return dst, err
}

func unpackLZ4Frame(dst []byte, in *lz4Input, limit int) ([]byte, error) {
	descriptor := in.take(2)
	if descriptor == nil || descriptor[0]&lz4VersionMask != lz4Version {
		return nil, errLZ4Frame
	}
	flags, maxBlock, start := descriptor[0], 1<<(8+2*(descriptor[1]>>4&7)), len(dst)
	in.skipIf(flags&lz4ContentSize, 8)
	in.skipIf(flags&lz4DictionaryID, 4)
	in.take(1) // the header's checksum
	for size := in.uint32(); size != 0; size = in.uint32() {
		block := in.take(size &^ lz4Stored)
		in.skipIf(flags&lz4BlockChecksums, 4)
		var err error
		switch {
		case size&lz4Stored != 0:
			dst = append(reserve(dst, len(block)), block...)
		case flags&lz4Independent != 0:
			dst, err = unpackLZ4Block(dst, block, nil, maxBlock)
		default:
			dst, err = unpackLZ4Block(dst, block, dst[max(start, len(dst)-lz4Window):], maxBlock)
		}
		if err != nil {
			return nil, err
		}
		if len(dst) > limit {
			return nil, ErrTooLarge
		}
	}
	in.skipIf(flags&lz4ContentChecksum, 4)
	return dst, nil
}

// unpackLZ4Block finds the room that a block needs by trying. Some producers declare blocks of
// 4 MiB for batches of a few bytes.
func unpackLZ4Block(dst, block, history []byte, maxBlock int) ([]byte, error) {
	for room := usualRatio*len(block) + 1; ; room *= 2 {
		dst = reserve(dst, min(room, maxBlock))
		room = cap(dst) - len(dst)
		n, err := lz4.UncompressBlockWithDict(block, dst[len(dst):cap(dst)], history)
		if err == nil || room >= maxBlock {
			return dst[:len(dst)+n], err
		}
	}
}
