package anthropic_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/anthropic/bedrock"
	"github.com/ferrule/ferrule/llm/anthropic/foundry"
	"github.com/ferrule/ferrule/llm/anthropic/vertex"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// These tests build requests for the clouds and never send them.

func TestCloudAddresses(t *testing.T) {
	aws := func(region string) anthropic.Cloud { return &bedrock.Cloud{Region: region, Token: "dummy"} }
	gcp := func(region string) anthropic.Cloud {
		token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "dummy"})
		return &vertex.Cloud{Region: region, Project: "lab", Credentials: &google.Credentials{TokenSource: token}}
	}
	const invoke, models = "/invoke-with-response-stream", "/publishers/anthropic/models/"
	for _, test := range []struct {
		cloud       anthropic.Cloud
		model, want string
	}{
		{aws("us-east-1"), llm.Sonnet, "bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-sonnet-5-5" + invoke},
		{aws("us-gov-west-1"), llm.Opus, "bedrock-runtime.us-gov-west-1.amazonaws.com/model/us-gov.anthropic.claude-opus-5-5" + invoke},
		{aws("eu-west-1"), "claude-haiku-4-5", "bedrock-runtime.eu-west-1.amazonaws.com/model/eu.anthropic.claude-haiku-4-5-20251001-v1:0" + invoke},
		{aws("sa-east-1"), "claude-opus-4-20250514", "bedrock-runtime.sa-east-1.amazonaws.com/model/global.anthropic.claude-opus-4-20250514-v1:0" + invoke},
		{aws("us-east-1"), "arn:aws:bedrock:us-east-1:1:profile/x", "bedrock-runtime.us-east-1.amazonaws.com/model/arn:aws:bedrock:us-east-1:1:profile%2Fx" + invoke},
		{gcp("global"), llm.Sonnet, "aiplatform.googleapis.com/v1/projects/lab/locations/global" + models + "claude-sonnet-5-5:streamRawPredict"},
		{gcp("eu"), "claude-sonnet-4-5-20250929", "aiplatform.eu.rep.googleapis.com/v1/projects/lab/locations/eu" + models + "claude-sonnet-4-5@20250929:streamRawPredict"},
		{gcp("us-east5"), "claude-opus-4@20250514", "us-east5-aiplatform.googleapis.com/v1/projects/lab/locations/us-east5" + models + "claude-opus-4@20250514:streamRawPredict"},
		{&foundry.Cloud{Resource: "lab", Token: func(context.Context) (string, error) { return "dummy", nil }}, "chat", "lab.services.ai.azure.com/anthropic/v1/messages"},
	} {
		req, err := test.cloud.Request(t.Context(), test.model, []byte(`{"model":"m","stream":true}`))
		if err != nil {
			t.Fatal(err)
		}
		if req.URL.String() != "https://"+test.want || req.Header.Get("Authorization") != "Bearer dummy" {
			t.Errorf("%s went to %s with %v, want %s", test.model, req.URL, req.Header, test.want)
		}
	}
}

func TestBedrockUsesTheCredentialChain(t *testing.T) {
	keys := filepath.Join(t.TempDir(), "credentials")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": keys,
		"AWS_PROFILE": "lab", "AWS_REGION": "", "AWS_DEFAULT_REGION": "us-west-2", "AWS_BEARER_TOKEN_BEDROCK": "",
	} {
		t.Setenv(name, value)
	}
	cloud := bedrock.FromEnv()
	_, err := cloud.Request(t.Context(), llm.Sonnet, []byte("{}"))
	if e, ok := errors.AsType[*llm.Error](err); !ok || e.Kind != llm.Unauthorized {
		t.Fatalf("with no such profile: %v", err)
	}
	if err := os.WriteFile(keys, []byte("[lab]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	req, err := cloud.Request(t.Context(), llm.Sonnet, []byte("{}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := req.Header.Get("Authorization"); !strings.Contains(got, "Credential=DUMMYID/") || !strings.Contains(got, "/us-west-2/bedrock/aws4_request") {
		t.Errorf("Authorization = %s", got)
	}
}

func TestVertexUsesDefaultCredentials(t *testing.T) {
	issued := 0
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		issued++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "issued", "expires_in": 3600}`)
	}))
	defer tokens.Close()
	file := filepath.Join(t.TempDir(), "credentials.json")
	user := `{"type": "authorized_user", "client_id": "dummy", "refresh_token": "dummy", "token_uri": "` + tokens.URL + `"}`
	if err := os.WriteFile(file, []byte(user), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	cloud := &vertex.Cloud{Region: "global", Project: "lab"}
	for range 2 {
		req, err := cloud.Request(t.Context(), llm.Sonnet, []byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := req.Header.Get("Authorization"); got != "Bearer issued" || issued != 1 {
			t.Errorf("Authorization = %s after %d token requests", got, issued)
		}
	}
}

func TestCheckOfClouds(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
	const retired = "claude-sonnet-4-5-20250929"
	for _, test := range []struct {
		model anthropic.Model
		want  string
	}{
		{anthropic.Model{Name: retired, APIKey: "dummy"}, "retired"},
		{anthropic.Model{Name: retired, AuthToken: "dummy"}, ""},
		{anthropic.Model{Name: retired, Cloud: &bedrock.Cloud{Region: "us-east-1"}}, ""},
		{anthropic.Model{Name: "opus", Cloud: &bedrock.Cloud{}}, "AWS_REGION"},
		{anthropic.Model{Name: "opus", Cloud: &bedrock.Cloud{Region: "example.com/"}}, "AWS_REGION"},
		{anthropic.Model{Name: "opus", Cloud: &vertex.Cloud{Project: "lab"}}, "CLOUD_ML_REGION"},
		{anthropic.Model{Name: "opus", Cloud: &vertex.Cloud{Region: "global"}}, "ANTHROPIC_VERTEX_PROJECT_ID"},
		{anthropic.Model{Name: "opus", Cloud: &foundry.Cloud{APIKey: "dummy"}}, "ANTHROPIC_FOUNDRY_RESOURCE"},
		{anthropic.Model{Name: "opus", Cloud: &foundry.Cloud{Resource: "lab"}}, "ANTHROPIC_FOUNDRY_API_KEY"},
	} {
		if err := test.model.Check(); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v, want %q", test.model, err, test.want)
		}
	}
}

func TestCloudNamesKeepTheirLimitsAndPrices(t *testing.T) {
	for _, name := range []string{"us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001", "anthropic/claude-haiku-4-5"} {
		if info := (&anthropic.Model{Name: name}).Info(); info.ID != name || info.MaxOutput != 64_000 || info.Price == nil {
			t.Errorf("%s: %+v", name, info)
		}
	}
}

func TestList(t *testing.T) {
	server := httptest.NewServer(&llmtest.API{Key: "dummy"})
	defer server.Close()
	models, err := (&anthropic.Model{BaseURL: server.URL, APIKey: "dummy"}).List(t.Context())
	if err != nil || !slices.ContainsFunc(models, func(m llm.Info) bool { return m.ID == llm.Opus && m.Price != nil }) {
		t.Errorf("got %v, %v", models, err)
	}
	if _, err := (&anthropic.Model{BaseURL: server.URL, APIKey: "wrong"}).List(t.Context()); err == nil {
		t.Error("a wrong key got a list")
	}
}
