package document

import "strings"

// readMarkdown finds the top-level blocks and leaves their text as it was written.
func readMarkdown(text string) *Document {
	var d Document
	for lines := frontMatter(&d, trimmedLines(text)); len(lines) > 0; {
		block, n := nextBlock(lines)
		d.add(block)
		lines = lines[n:]
	}
	return &d
}

// frontMatter keeps an opening YAML block as text, lest its closing line be
// taken for a heading's underline, and returns the lines after it.
func frontMatter(d *Document, lines []string) []string {
	if len(lines) < 3 || lines[0] != "---" || !strings.Contains(lines[1], ":") {
		return lines
	}
	for i := 2; i < len(lines); i++ {
		if lines[i] == "---" {
			d.add(Block{Kind: Code, Text: strings.Join(lines[:i+1], "\n")})
			return lines[i+1:]
		}
	}
	return lines
}

// nextBlock returns the block that starts at lines[0] and how many lines it takes.
func nextBlock(lines []string) (Block, int) {
	if lines[0] == "" {
		return Block{}, 1
	}
	if level, title := hashHeading(lines[0]); level > 0 {
		return Block{Kind: Heading, Level: level, Text: title}, 1
	}
	n := 1
	if fence := openingFence(lines[0]); fence != "" {
		for closed := false; !closed && n < len(lines); n++ {
			line := strings.TrimSpace(lines[n])
			closed = len(line) >= len(fence) && only(line, fence[:1])
		}
		return Block{Kind: Code, Text: strings.TrimRight(strings.Join(lines[:n], "\n"), "\n")}, n
	}
	if len(lines) > 1 && len(lines[1]) > 1 && !strings.ContainsAny(lines[0][:1], "-*>| \t") {
		for i, underline := range []string{"=", "-"} {
			if only(lines[1], underline) {
				return Block{Kind: Heading, Level: i + 1, Text: lines[0]}, 2
			}
		}
	}
	for n < len(lines) && !interrupts(lines[n:]) {
		n++
	}
	block := Block{Text: strings.Join(lines[:n], "\n")}
	if startsTable(lines) {
		block.Kind = Table
	}
	return block, n
}

// interrupts reports whether lines[0] ends the paragraph or table above it.
func interrupts(lines []string) bool {
	level, _ := hashHeading(lines[0])
	return lines[0] == "" || level > 0 || openingFence(lines[0]) != "" || startsTable(lines)
}

func hashHeading(line string) (level int, title string) {
	hashes := strings.TrimLeft(line, " ")
	title = strings.TrimLeft(hashes, "#")
	level = len(hashes) - len(title)
	if len(line)-len(hashes) > 3 || level > 6 || title == "" || title[0] != ' ' && title[0] != '\t' {
		return 0, ""
	}
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = bare
	}
	return level, title
}

func openingFence(line string) string {
	line = strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

func startsTable(lines []string) bool {
	return len(lines) > 1 && strings.Contains(lines[0], "|") &&
		strings.Contains(lines[1], "|") && strings.Contains(lines[1], "-") && only(lines[1], "|-: ")
}

func only(s, chars string) bool { return strings.Trim(s, chars) == "" }
