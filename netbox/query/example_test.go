package query_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

func ExampleLive() {
	cfg, err := netbox.ConfigFromEnv(os.Getenv)
	if err != nil {
		log.Fatal(err)
	}
	client, err := netbox.NewClient(cfg)
	if err != nil {
		log.Fatal(err)
	}
	result, err := query.Live(client).Query(context.Background(),
		"SELECT d.name FROM devices d JOIN sites s ON s.id = d.site_id WHERE s.slug = ?", &query.Options{Args: []any{"austin"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rows)
}
