package story

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

// Attached returns a workspace whose CLI talks to a provider in this process. That spares each command
// several starts of the provider, which counts in a story with thousands of commands.
func (s *Story) Attached() *Workspace {
	s.T.Helper()
	folder, err := cli.NewBareFolder(s.T.Context(), s.T.TempDir())
	s.Must(err)
	s.Must(folder.Write("versions.tf", requiredProviders))
	// Each command is short, and many run at once.
	folder.Env = append(folder.Env, "GOGC=off", "GOMAXPROCS=1")

	ctx, stop := context.WithCancel(context.Background())
	listening, stopped, failed := make(chan *plugin.ReattachConfig), make(chan struct{}), make(chan error, 1)
	source := registryHost() + "/" + attachedNamespace + "/lbfrontend"
	go func() {
		failed <- tf6server.Serve(source, func() tfprotov6.ProviderServer { return &restarting{server: s.server()} },
			tf6server.WithDebug(ctx, listening, stopped), tf6server.WithGoPluginLogger(hclog.NewNullLogger()),
			tf6server.WithLoggingSink(s.T), tf6server.WithoutLogStderrOverride())
	}()
	s.T.Cleanup(stop)
	select {
	case config := <-listening:
		folder.Env = append(folder.Env, "TF_REATTACH_PROVIDERS="+s.reattachment(source, config))
		s.T.Cleanup(func() {
			stop()
			<-stopped
		})
	case err := <-failed:
		s.T.Fatalf("the provider did not start: %v", err)
	}
	return &Workspace{Folder: folder, story: s}
}

func (s *Story) reattachment(source string, config *plugin.ReattachConfig) string {
	type address struct{ Network, String string }
	type attachment struct {
		Protocol             string
		ProtocolVersion, Pid int
		Test                 bool
		Addr                 address
	}
	encoded, err := json.Marshal(map[string]attachment{source: {
		Protocol: string(config.Protocol), ProtocolVersion: config.ProtocolVersion, Pid: config.Pid, Test: true,
		Addr: address{Network: config.Addr.Network(), String: config.Addr.String()},
	}})
	s.Must(err)
	return string(encoded)
}

// restarting is a provider that forgets everything whenever the CLI would have started a new one: before
// each plan and each apply. It reports a panic as the CLI would, and so does not end the other stories.
type restarting struct{ server }

func (r *restarting) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	r.server = r.story.server()
	return r.server.ConfigureProvider(ctx, req)
}

func (r *restarting) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (resp *tfprotov6.PlanResourceChangeResponse, err error) {
	defer reportPanic(&err)
	return r.server.PlanResourceChange(ctx, req)
}

func (r *restarting) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (resp *tfprotov6.ApplyResourceChangeResponse, err error) {
	defer reportPanic(&err)
	return r.server.ApplyResourceChange(ctx, req)
}

func reportPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
