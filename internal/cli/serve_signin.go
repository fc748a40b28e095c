package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/toolset"
	"github.com/ferrule/ferrule/server"
)

// chooseSignIn returns nil only for a server that nobody else can reach.
func (a *app) chooseSignIn(flags *serveFlags, agents []*servedAgent) (*server.Auth, error) {
	tokens, shared := a.getenv("FERRULE_ACCESS_TOKEN"), sharedNetBox(agents)
	switch kind := flags.signIn; {
	case kind == "token" && tokens == "":
		return nil, usageErrorf(`--sign-in token needs FERRULE_ACCESS_TOKEN: set it to "NAME:TOKEN,NAME:TOKEN"`)
	case kind == "netbox" && shared == nil:
		return nil, usageErrorf("--sign-in netbox needs every agent to read the same live NetBox, which then decides what each person sees")
	case kind != "" && kind != "token" && kind != "netbox":
		return nil, usageErrorf("--sign-in is %q: use token or netbox", kind)
	case kind != "netbox" && tokens != "":
		auth, err := parseAccessTokens(tokens)
		if err != nil {
			return nil, usageErrorf("FERRULE_ACCESS_TOKEN: %w", err)
		}
		return auth, nil
	case kind == "" && server.IsLoopback(flags.host):
		return nil, nil
	case shared == nil:
		return nil, usageErrorf(`others could reach --host %q, so it needs sign-in: set FERRULE_ACCESS_TOKEN to "NAME:TOKEN,NAME:TOKEN"`, flags.host)
	}
	return netboxSignIn(shared), nil
}

// parseAccessTokens reads "NAME:TOKEN,NAME:TOKEN". A token alone belongs to "user".
func parseAccessTokens(list string) (*server.Auth, error) {
	tokens := map[string]string{}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		user, token, named := strings.Cut(entry, ":")
		if !named {
			user, token = "user", entry
		}
		if user = strings.TrimSpace(user); tokens[user] != "" {
			return nil, fmt.Errorf("%s has two tokens: give each person a name, as in NAME:TOKEN", user)
		}
		tokens[user] = strings.TrimSpace(token)
	}
	return server.AccessTokens(tokens)
}

// sharedNetBox returns the live NetBox that every agent reads, if there is one.
func sharedNetBox(agents []*servedAgent) *netbox.Client {
	var shared *netbox.Client
	for _, agent := range agents {
		if agent.netbox == nil || agent.netbox.Client() == nil || shared != nil && shared.URL() != agent.netbox.URL() {
			return nil
		}
		shared = agent.netbox.Client()
	}
	return shared
}

// netboxSignIn lets in whoever NetBox does, and has their tools use their token.
func netboxSignIn(shared *netbox.Client) *server.Auth {
	return &server.Auth{Label: "NetBox API token", Verify: func(ctx context.Context, token string) (ferrule.Principal, error) {
		client, err := shared.WithToken(token)
		if err != nil {
			return ferrule.Principal{}, fmt.Errorf("%w: a NetBox token is 40 characters, or nbt_KEY.SECRET in full", server.ErrBadToken)
		}
		user, err := netboxUser(ctx, client, token)
		if errors.Is(err, netbox.ErrConfig) || netbox.Forbidden(err) {
			return ferrule.Principal{}, fmt.Errorf("%w by NetBox: check its expiry, and that it may be used from this server's address", server.ErrBadToken)
		} else if err != nil {
			return ferrule.Principal{}, err
		}
		return ferrule.Principal{ID: user + "@" + hostOf(shared.URL()), Credentials: map[string]string{toolset.Credential: token}}, nil
	}}
}

// netboxUser names a token's owner. Before 4.5 NetBox does not say who that is,
// so the token itself has to stand for them.
func netboxUser(ctx context.Context, client *netbox.Client, token string) (string, error) {
	answer, err := client.Get(ctx, "authentication-check/", nil)
	if missing, _ := errors.AsType[*netbox.Error](err); missing != nil && missing.Status == http.StatusNotFound {
		_, err := client.Get(ctx, "users/config/", nil) // which anonymous readers are refused
		return fmt.Sprintf("token-%.8x", sha256.Sum256([]byte(token))), err
	} else if err != nil {
		return "", err
	}
	user, _ := answer.(netbox.Object)
	if name, _ := user["username"].(string); name != "" {
		return name, nil
	}
	return "", errors.New("NetBox did not say whose token it is")
}
