package mcptool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// fromResult converts what a server returned into what a model can read.
func fromResult(result *mcp.CallToolResult) (ferrule.Output, error) {
	var (
		texts []string
		media []llm.Block
	)
	for _, content := range result.Content {
		if block := fromContent(content); block.Kind == llm.BlockText {
			texts = append(texts, block.Text)
		} else {
			media = append(media, block)
		}
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // it came from JSON
		texts = append(texts, string(data))
	}
	text := strings.Join(texts, "\n")
	if result.IsError {
		return ferrule.Output{Blocks: media}, errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return ferrule.Output{Blocks: append([]llm.Block{llm.Text(text)}, media...)}, nil
}

func fromContent(content mcp.Content) llm.Block {
	switch c := content.(type) {
	case *mcp.TextContent:
		return llm.Text(c.Text)
	case *mcp.ImageContent:
		return fromBytes(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return fromBytes(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return llm.Text("Resource: " + describeResource(c.URI, c.Name, c.Description))
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			return fromBytes(r.MIMEType, r.Blob)
		} else if r != nil {
			return llm.Text(r.Text)
		}
	}
	return llm.Text("[Content of an unknown kind was left out.]")
}

// fromBytes goes by the data and not by its label. A provider rejects a
// mislabelled or oversized image, and with it every later request of the session.
func fromBytes(label string, data []byte) llm.Block {
	const maxImage, maxPDF = 5 << 20 * 3 / 4, 20 << 20
	switch kind := http.DetectContentType(data); {
	case strings.HasPrefix(kind, "text/"):
		return llm.Text(string(data))
	case kind == "application/pdf" && len(data) <= maxPDF:
		return llm.PDF(data)
	case (kind == "image/png" || kind == "image/jpeg" || kind == "image/gif" || kind == "image/webp") && len(data) <= maxImage:
		return llm.Image(kind, data)
	default:
		return llm.Text(fmt.Sprintf("[%d bytes of %s were left out: the model cannot read that kind or size.]", len(data), cmp.Or(label, kind)))
	}
}

// toResult converts what a tool returned into what a client expects.
func toResult(out ferrule.Output, failure error) *mcp.CallToolResult {
	result := &mcp.CallToolResult{Content: []mcp.Content{}, IsError: failure != nil}
	for _, b := range out.Blocks {
		switch {
		case b.Kind == llm.BlockImage:
			result.Content = append(result.Content, &mcp.ImageContent{MIMEType: b.MediaType, Data: b.Data})
		case b.Kind == llm.BlockDocument:
			result.Content = append(result.Content, &mcp.EmbeddedResource{
				Resource: &mcp.ResourceContents{URI: "ferrule:document", MIMEType: b.MediaType, Blob: b.Data},
			})
		case b.Text != "":
			result.Content = append(result.Content, &mcp.TextContent{Text: b.Text})
		}
	}
	if failure != nil {
		result.Content = append(result.Content, &mcp.TextContent{Text: failure.Error()})
	}
	return result
}
