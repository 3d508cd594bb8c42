package process_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

func TestAChildSeesNoCredentials(t *testing.T) {
	for _, name := range []string{"ARM_CLIENT_SECRET", "AWS_SECRET_ACCESS_KEY", "KUBECONFIG", "HTTPS_PROXY", "HOME"} {
		t.Setenv(name, "the-callers")
	}
	child, err := process.Start(process.Spec{Path: "env", Env: []string{"EXTRA=1"}, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	<-child.Exited()
	env := child.LogTail()
	if strings.Contains(env, "the-callers") || !strings.Contains(env, "EXTRA=1") || !strings.Contains(env, "AWS_EC2_METADATA_DISABLED=true") {
		t.Errorf("the child's environment:\n%s", env)
	}
}

func TestRestartContinuesTheLog(t *testing.T) {
	child, err := process.Start(process.Spec{Path: "sh", Args: []string{"-c", "echo up; exec sleep 600"}, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if err := child.WaitForLog(t.Context(), "up\n"); err != nil {
		t.Fatal(err)
	}
	if err := child.Restart(); err != nil {
		t.Fatal(err)
	}
	if err := child.WaitForLog(t.Context(), "up\nup\n"); err != nil {
		t.Fatal(err)
	}
	child.Stop()
	if err := child.WaitForLog(t.Context(), "never"); err == nil || !strings.Contains(err.Error(), "ended before") {
		t.Errorf("waiting on a stopped child: got %v", err)
	}
}

// The test runs itself as the parent. The child holds a pipe open, so the pipe's end shows that it has died.
func TestAChildDiesWithAKilledParent(t *testing.T) {
	const role = "LBFRONTEND_TEST_BE_PARENT"
	if os.Getenv(role) != "" {
		child := process.Command(t.Context(), "sh", "-c", "echo up; exec sleep 120")
		child.Stdout = os.Stdout
		t.Fatal("the child ended before its parent:", child.Run())
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), role+"=1"), writer
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	_ = reader.SetDeadline(time.Now().Add(time.Minute))
	line, _ := bufio.NewReader(reader).ReadString('\n')
	_ = parent.Process.Kill()
	_ = parent.Wait()

	if _, err := io.ReadAll(reader); line != "up\n" || err != nil {
		t.Errorf("the child said %q, and waiting for its end gave %v", line, err)
	}
}
