package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/org/diffbot/internal/source/tree"
)

// A blobReader reads blobs through one "git cat-file --batch", which it starts when first needed.
type blobReader struct {
	ctx  context.Context
	repo *Repo

	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (b *blobReader) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.open(); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	if _, err := io.WriteString(b.in, id+"\n"); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := b.out.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, id+" blob ")))
	if err != nil {
		return nil, fmt.Errorf("its content (%.12s) was %w, as this clone lacks it", id, ErrUnread)
	}
	if size > tree.MaxFileSize {
		b.stop()
		return nil, tree.ErrTooLarge
	}
	content := make([]byte, size+1) // A newline ends each reply.
	if _, err := io.ReadFull(b.out, content); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return content[:size], nil
}

func (b *blobReader) open() error {
	if b.cmd != nil {
		return nil
	}
	cmd := b.repo.command(b.ctx, "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd, b.in, b.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (b *blobReader) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

func (b *blobReader) stop() {
	if b.cmd != nil {
		_ = b.cmd.Cancel()
		_ = b.cmd.Wait()
		b.cmd = nil
	}
}
