package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
)

// LenderVariable holds the address at which another process lends its clusters. Each package's
// tests are a process of their own, and would otherwise each start their own API servers.
const LenderVariable = "LBFRONTEND_TEST_CLUSTERS"

// A loan is one connection. The lender answers at once, and again to each request for a restart.
// The loan ends with the connection, so the cluster comes back even from a test that crashed.
type loanAnswer struct {
	Kubeconfig []byte
	Failure    string
}

type restartRequest struct{}

// Lend lends the pool's clusters on a loopback port. Stop waits until they are all back.
func (p *Pool) Lend(ctx context.Context) (address string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	var loans sync.WaitGroup
	loans.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			loans.Go(func() { p.lendOver(ctx, conn) })
		}
	})
	return listener.Addr().String(), func() {
		_ = listener.Close()
		loans.Wait()
	}, nil
}

func (p *Pool) lendOver(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	answer := func(kubeconfig []byte, failure error) {
		said := loanAnswer{Kubeconfig: kubeconfig}
		if failure != nil {
			said.Failure = failure.Error()
		}
		_ = json.NewEncoder(conn).Encode(said) // If the borrower has gone, the next read fails too.
	}
	cluster, err := p.take(ctx)
	if err != nil {
		answer(nil, err)
		return
	}
	defer p.put(cluster)
	answer(os.ReadFile(cluster.Kubeconfig))
	for requests := json.NewDecoder(conn); requests.Decode(new(restartRequest)) == nil; {
		answer(nil, cluster.Restart(ctx))
	}
}

// lender is the borrower's end of a loan.
type lender struct {
	conn    net.Conn
	answers *json.Decoder
}

func borrow(ctx context.Context, address string) (*Cluster, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("borrowing a cluster from %s=%s: %w", LenderVariable, address, err)
	}
	c := &Cluster{lender: &lender{conn: conn, answers: json.NewDecoder(conn)}}
	if err := c.attach(); err != nil {
		c.Stop()
		return nil, fmt.Errorf("borrowing a cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) attach() error {
	kubeconfig, err := c.lender.await()
	if err != nil {
		return err
	}
	if c.dir, err = os.MkdirTemp("", "lbfrontend-kube-"); err != nil {
		return err
	}
	if err := c.useAdmin(kubeconfig); err != nil {
		return err
	}
	return c.openProxy()
}

func (l *lender) await() (kubeconfig []byte, err error) {
	var answer loanAnswer
	if err := l.answers.Decode(&answer); err != nil {
		return nil, err
	}
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	return answer.Kubeconfig, nil
}

func (l *lender) restart() error {
	if err := json.NewEncoder(l.conn).Encode(restartRequest{}); err != nil {
		return err
	}
	_, err := l.await()
	return err
}

func (l *lender) giveBack() { _ = l.conn.Close() }
