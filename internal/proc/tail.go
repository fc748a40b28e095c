package proc

import "strings"

// A Tail keeps the end of what is written to it: a process's last words.
type Tail []byte

func (t *Tail) Write(data []byte) (int, error) {
	const keep = 2000
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-keep, 0):]
	return len(data), nil
}

// String returns the text without the space around it.
func (t *Tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(*t), "")) }
