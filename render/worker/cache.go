package worker

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/org/diffbot/internal/source/fetch"
)

// A job's result depends only on the program, the job and the replies that it got. So the cache holds, for
// each job, the requests of its last few runs, and for each of those the result. To use one, the parent
// answers the same requests again and compares the replies.
const tracesKept = 4

// A digest stands for a program, a job and its replies up to some point.
type digest [sha256.Size]byte

// A trace is the requests of one run.
type trace []step

type step struct {
	Request request
	// Check is the start of the digest after the reply.
	Check uint32
}

// program tells builds of diffbot apart. The linker writes a hash of all inputs near the start of the file.
var program = sync.OnceValues(func() ([]byte, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.CopyN(hash, file, 64<<10)
	info, _ := debug.ReadBuildInfo()
	_, _ = fmt.Fprint(hash, info)
	return hash.Sum(nil), err
})

func (d digest) then(r request, answer reply) digest {
	hash := sha256.New()
	content := answer.Content
	answer.Content = nil
	_, _ = fmt.Fprintf(hash, "%x %#v %#v %d ", d, r, answer, len(content))
	hash.Write(content)
	return digest(hash.Sum(nil))
}

func (d digest) check() uint32 { return binary.BigEndian.Uint32(d[:]) }

// A memo is one job's place in the cache.
type memo struct {
	cache *fetch.Cache
	job   digest
	// trace and last follow the run in progress.
	trace trace
	last  digest
}

// newMemo returns nil if there is no cache to use.
func newMemo(access *Access, job order) *memo {
	if access == nil || access.Cache == nil {
		return nil
	}
	identity, err := program()
	if err != nil {
		return nil
	}
	start := sha256.Sum256(slices.Concat(identity, []byte(job.Task), job.Job))
	return &memo{cache: access.Cache, job: start, last: start}
}

// recall returns an earlier result, or nil. It stops at the first reply that differs, so it asks for
// nothing that the job itself would not.
func (m *memo) recall(ctx context.Context, access *Access) []byte {
	for _, earlier := range m.traces() {
		server := newServer(access)
		last := m.job
		differs := slices.ContainsFunc(earlier, func(s step) bool {
			last = last.then(s.Request, server.answer(ctx, s.Request))
			return last.check() != s.Check || ctx.Err() != nil
		})
		if !differs {
			return m.get("result", last)
		}
	}
	return nil
}

func (m *memo) record(r request, answer reply) {
	m.last = m.last.then(r, answer)
	m.trace = append(m.trace, step{r, m.last.check()})
}

// updating keeps the base and the head, which often have the same job, from dropping each other's trace.
var updating sync.Mutex

func (m *memo) keep(result []byte) {
	m.put("result", m.last, result)
	updating.Lock()
	defer updating.Unlock()
	others := slices.DeleteFunc(m.traces(), func(other trace) bool { return slices.Equal(other, m.trace) })
	encoded, _ := json.Marshal(append([]trace{m.trace}, others[:min(len(others), tracesKept-1)]...))
	m.put("traces", m.job, encoded)
}

func (m *memo) traces() []trace {
	var traces []trace
	if json.Unmarshal(m.get("traces", m.job), &traces) != nil {
		return nil
	}
	return traces
}

// put encrypts a value with its digest, which is not stored. So only who has all of its inputs can read it.
func (m *memo) put(kind string, key digest, value []byte) {
	m.cache.Put(fmt.Sprintf("%s %x", kind, key), key.cipher().Seal(nil, nil, value, nil))
}

func (m *memo) get(kind string, key digest) []byte {
	sealed, _ := m.cache.Get(fmt.Sprintf("%s %x", kind, key))
	value, _ := key.cipher().Open(nil, nil, sealed, nil)
	return value
}

func (d digest) cipher() cipher.AEAD {
	// Neither call fails on a key of this length.
	block, _ := aes.NewCipher(d[:])
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}
