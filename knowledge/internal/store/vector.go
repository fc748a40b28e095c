package store

import (
	"encoding/binary"
	"math"
	"slices"
)

// EncodeVector returns v as little-endian floats.
func EncodeVector(v []float32) []byte {
	b := make([]byte, 0, 4*len(v))
	for _, x := range v {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
	}
	return b
}

// DecodeVector appends the little-endian floats in b to v.
func DecodeVector(v []float32, b []byte) []float32 {
	for v = slices.Grow(v, len(b)/4); len(b) >= 4; b = b[4:] {
		v = append(v, math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return v
}
