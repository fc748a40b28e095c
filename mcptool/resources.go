package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
)

// resourceTools belong to one server, so that a rule for the server covers them.
func (c *Client) resourceTools() []*ferrule.Tool {
	list := ferrule.NewTool("list_resources", "List the documents and data that this server offers.", c.listResources)
	read := ferrule.NewTool("read_resource", "Read one of this server's resources.", c.readResource)
	list.ReadOnly, read.ReadOnly = true, c.TrustReadOnly // a URI can name any file or address
	return []*ferrule.Tool{list, read}
}

func (c *Client) listResources(ctx context.Context, _ struct{}) (string, error) {
	var text strings.Builder
	err := c.do(ctx, func(ctx context.Context, conn *connection) error {
		text.Reset()
		for r, err := range conn.session.Resources(ctx, nil) {
			if err != nil {
				return err
			}
			fmt.Fprintln(&text, describeResource(r.URI, r.Name, r.Description))
		}
		for r, err := range conn.session.ResourceTemplates(ctx, nil) {
			if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
				break // templates are optional
			} else if err != nil {
				return err
			}
			fmt.Fprintln(&text, describeResource(r.URITemplate, r.Name, r.Description))
		}
		return nil
	})
	return cmp.Or(text.String(), "There are no resources."), err
}

func describeResource(uri, name, description string) string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", uri, name, description))
}

type resourceInput struct {
	URI string `json:"uri"`
}

func (c *Client) readResource(ctx context.Context, in resourceInput) (ferrule.Output, error) {
	var result mcp.CallToolResult
	err := c.do(ctx, func(ctx context.Context, conn *connection) error {
		read, err := conn.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: in.URI})
		if err != nil {
			return err
		}
		for _, contents := range read.Contents {
			result.Content = append(result.Content, &mcp.EmbeddedResource{Resource: contents})
		}
		return nil
	})
	if err != nil {
		return ferrule.Output{}, err
	}
	return fromResult(&result)
}
