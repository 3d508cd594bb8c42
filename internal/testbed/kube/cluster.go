// Package kube runs a real etcd and kube-apiserver on loopback. There is no kubelet and no controller
// manager: nothing runs a Pod, collects garbage or finishes deleting a namespace.
//
// Tests and controllers talk to the API server directly. The provider goes through a [Proxy], which records
// what it does.
package kube

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// Patience bounds every wait. It is long because a busy machine must not fail a test.
const Patience = 3 * time.Minute

const startAttempts = 3

// Cluster is a running control plane.
type Cluster struct {
	// Client, Dynamic, Config and the file Kubeconfig are an administrator's, and bypass the proxy.
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface
	Config     *rest.Config
	Kubeconfig string

	// Provider may do anything, through the proxy. [Cluster.NewUser] makes users who may do less.
	Provider User
	Proxy    *Proxy

	dir string
	log *os.File
	// Either plane is set, or lender: the connection to the process that runs the control plane.
	plane    *envtest.ControlPlane
	lender   *lender
	original objects
	users    atomic.Int64
}

// Start starts a dual-stack cluster and waits until it is ready.
func Start(ctx context.Context) (*Cluster, error) {
	silenceEnvtest()
	dir, err := os.MkdirTemp("", "lbfrontend-kube-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the cluster: %w", err)
	}
	return c, nil
}

// Without a logger of some kind, envtest prints a stack trace after half a minute.
func silenceEnvtest() { log.SetLogger(logr.Discard()) }

func (c *Cluster) start(ctx context.Context) error {
	etcd, err := c.launcher(ctx, tools.Etcd)
	if err != nil {
		return err
	}
	apiServer, err := c.launcher(ctx, tools.KubeAPIServer)
	if err != nil {
		return err
	}
	if c.log, err = os.Create(filepath.Join(c.dir, "control-plane.log")); err != nil {
		return err
	}
	// Another process can take a port between its choice and its use.
	for attempt := 1; ; attempt++ {
		if err = c.startControlPlane(etcd, apiServer); err == nil {
			break
		}
		if attempt == startAttempts || ctx.Err() != nil {
			return fmt.Errorf("%w\n%s", err, process.Tail(c.log.Name()))
		}
	}
	if err := c.connect(); err != nil {
		return err
	}
	if err := c.waitUntilReady(ctx); err != nil {
		return err
	}
	if c.original, err = c.objects(ctx, nil); err != nil {
		return err
	}
	return c.openProxy()
}

func (c *Cluster) launcher(ctx context.Context, tool tools.Tool) (string, error) {
	path, err := tools.Find(ctx, tool)
	if err != nil {
		return "", err
	}
	return process.Launcher(c.dir, path)
}

func (c *Cluster) startControlPlane(etcd, apiServer string) error {
	dir, err := os.MkdirTemp(c.dir, "control-plane-")
	if err != nil {
		return err
	}
	// envtest kills what has not stopped by then. The API server would wait a minute for open watches.
	const stopTimeout = 100 * time.Millisecond
	c.plane = &envtest.ControlPlane{
		Etcd: &envtest.Etcd{
			Path: etcd, DataDir: filepath.Join(dir, "etcd"), Out: c.log, Err: c.log,
			StartTimeout: Patience, StopTimeout: stopTimeout,
		},
		APIServer: &envtest.APIServer{
			Path: apiServer, CertDir: dir, Out: c.log, Err: c.log,
			StartTimeout: Patience, StopTimeout: stopTimeout,
		},
	}
	c.plane.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16,fd00:10:96::/108").
		Set("enable-priority-and-fairness", "false").
		Set("profiling", "false")
	return c.plane.Start()
}

func (c *Cluster) connect() error {
	admin, err := c.plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	return c.useAdmin(kubeconfig)
}

func (c *Cluster) useAdmin(kubeconfig []byte) (err error) {
	if c.Config, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig); err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.dir, "admin.kubeconfig")
	return os.WriteFile(c.Kubeconfig, kubeconfig, 0o600)
}

func (c *Cluster) openProxy() (err error) {
	if c.Proxy, err = startProxy(c.Config.Host, c.Client); err != nil {
		return err
	}
	c.Provider, err = c.addUser("terraform", "system:masters")
	return err
}

// waitUntilReady waits for the last things that the API server makes for itself.
func (c *Cluster) waitUntilReady(ctx context.Context) error {
	return Eventually(ctx, "the API server to be ready", func(ctx context.Context) error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
			if _, err := c.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		_, err := c.Client.CoreV1().Services("default").Get(ctx, "kubernetes", metav1.GetOptions{})
		return err
	})
}

// Restart stops the API server and starts it again on the same port, with the same data.
func (c *Cluster) Restart(ctx context.Context) error {
	if c.lender != nil {
		return c.lender.restart()
	}
	_ = c.plane.APIServer.Stop() // The error says that it had to be killed.
	if err := c.plane.APIServer.Start(); err != nil {
		return fmt.Errorf("restarting the API server: %w\n%s", err, process.Tail(c.log.Name()))
	}
	return c.waitUntilReady(ctx)
}

// Stop ends the cluster, or gives a borrowed one back, and removes its files.
func (c *Cluster) Stop() {
	if c.Proxy != nil {
		c.Proxy.Refuse()
	}
	if c.plane != nil {
		_ = c.plane.Stop() // The error says that something had to be killed.
	}
	if c.lender != nil {
		c.lender.giveBack()
	}
	_ = c.log.Close()
	_ = os.RemoveAll(c.dir)
}

// Eventually polls check until it returns nil. After [Patience] it gives up with check's last error.
func Eventually(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, Patience, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, last))
	}
	return nil
}

// Branch returns the same cluster behind a proxy of its own, for one of several runs that share it. Stop it as any other.
func (c *Cluster) Branch() (*Cluster, error) {
	dir, err := os.MkdirTemp(c.dir, "branch-")
	if err != nil {
		return nil, err
	}
	branch := &Cluster{Client: c.Client, Dynamic: c.Dynamic, Config: c.Config, Kubeconfig: c.Kubeconfig, dir: dir}
	return branch, branch.openProxy()
}
