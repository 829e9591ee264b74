package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// A cluster is kube-apiserver and etcd on loopback, with their default settings. They are separate
// programs, so that diffbot's own build of them has no part in what kubectl is measured against.
type cluster struct {
	dir, address, token, kubeconfig string
	closers                         []func()
}

// start needs a stop after it, even if it fails.
func (c *cluster) start(ctx context.Context) error {
	c.token = rand.Text()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	if err := writeFiles(c.dir, map[string]string{"key": string(key), "tokens": c.token + ",admin,admin,system:masters\n"}); err != nil {
		return err
	}
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	c.address = addresses[0]
	_, port, _ := net.SplitHostPort(c.address)
	fill := strings.NewReplacer("PORT", port, "ETCD", "http://"+addresses[1], "PEER", "http://"+addresses[2]).Replace
	for _, line := range []string{
		"etcd --listen-client-urls=ETCD --advertise-client-urls=ETCD --listen-peer-urls=PEER --initial-advertise-peer-urls=PEER --initial-cluster=default=PEER",
		`kube-apiserver --etcd-servers=ETCD --secure-port=PORT --bind-address=127.0.0.1 --advertise-address=127.0.0.1
			--endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens --authorization-mode=RBAC
			--service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=https://127.0.0.1
			--service-cluster-ip-range=127.77.0.0/16`,
	} {
		args := strings.Fields(fill(line))
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = c.dir
		if err := cmd.Start(); err != nil {
			return err
		}
		c.closers = append(c.closers, func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	if c.kubeconfig, err = c.writeKubeconfig("kubeconfig", c.address); err != nil {
		return err
	}
	ready := &command{dir: c.dir, args: []string{"kubectl", "get", "--raw=/readyz", "--kubeconfig", c.kubeconfig}}
	for range 120 {
		if _, _, err = ready.run(ctx, false); err == nil || ctx.Err() != nil {
			break
		}
		time.Sleep(500 * time.Millisecond)
	}
	return err
}

func (c *cluster) stop() {
	for _, closer := range c.closers {
		closer()
	}
}

func (c *cluster) writeKubeconfig(name, address string) (string, error) {
	content := fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: bench
contexts: [{name: bench, context: {cluster: bench, user: bench}}]
clusters: [{name: bench, cluster: {server: "https://%s", insecure-skip-tls-verify: true}}]
users: [{name: bench, user: {token: %q}}]
`, address, c.token)
	return filepath.Join(c.dir, name), writeFiles(c.dir, map[string]string{name: content})
}

func freeAddresses(count int) ([]string, error) {
	var addresses []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// behindDelay returns a kubeconfig that reaches the cluster through a proxy with a round-trip time.
func (c *cluster) behindDelay(roundTrip time.Duration) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	c.closers = append(c.closers, func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", c.address)
			if err != nil {
				_ = client.Close()
				continue
			}
			go relay(client, server, roundTrip/2)
			go relay(server, client, roundTrip/2)
		}
	}()
	return c.writeKubeconfig("kubeconfig-far", listener.Addr().String())
}

// relay holds each packet back for the delay, as distance does, without limiting how many are under way.
func relay(from, to net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 4096)
	go func() {
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			// Once the other end is gone, its own relay closes this one's source.
			_, _ = to.Write(p.data)
		}
		_ = to.Close()
	}()
	defer close(underWay)
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if underWay <- (packet{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}); err != nil {
			return
		}
	}
}
