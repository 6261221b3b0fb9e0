package signature

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// The prefilter looks at one gram, a few bytes, at every stride'th position of
// the text. A literal of gram+stride-1 bytes covers one such gram wherever it
// lies, so it is enough to know one of its grams for each alignment. The cost
// depends on the stride and hardly on the number of literals.
const (
	fastGram, fastStride = 8, 4
	slowGram             = 4

	shortestFastLiteral = fastGram + fastStride - 1
	shortestLiteral     = slowGram

	// A sieve has 64<<sieveWordBits bits: few enough for the processor's cache,
	// and enough that thousands of literals leave nearly all of them clear.
	sieveWordBits = 14
	tripleBits    = 10
	bucketBits    = 12
	hashFactor    = 0x9E3779B97F4A7C15
)

// prefilter finds which of many literals a text holds.
type prefilter struct {
	// indexes holds one for long literals and one for short, if there are any.
	indexes []*gramIndex
}

type gramIndex struct {
	width, stride int
	sieve         *[1 << sieveWordBits]uint64
	// buckets holds the position in anchors, from 1, of each chain's head.
	buckets [1 << bucketBits]int32
	anchors []anchor
}

// anchor says that gram is at offset in a literal.
type anchor struct {
	gram                 uint64
	literal              string
	number, offset, next int32
}

func newPrefilter(literals []string) *prefilter {
	fast := &gramIndex{width: fastGram, stride: fastStride}
	slow := &gramIndex{width: slowGram, stride: fastStride}
	// Halving keeps the stride a divisor of the window that first works in.
	for _, literal := range literals {
		for slow.stride > 1 && len(literal) < slowGram+slow.stride-1 {
			slow.stride /= 2
		}
	}
	for number, literal := range literals {
		if len(literal) >= shortestFastLiteral {
			fast.add(number, literal)
		} else {
			slow.add(number, literal)
		}
	}
	return &prefilter{slices.DeleteFunc([]*gramIndex{fast, slow}, func(x *gramIndex) bool { return x.sieve == nil })}
}

func (x *gramIndex) add(number int, literal string) {
	if x.sieve == nil {
		x.sieve = new([1 << sieveWordBits]uint64)
	}
	for alignment := range x.stride {
		offset := x.rarestOffset(literal, alignment)
		gram := x.gramAt([]byte(literal), offset)
		hash := gram * hashFactor
		x.sieve[hash>>(64-sieveWordBits)] |= sieveBits(hash)
		head := &x.buckets[hash>>(64-bucketBits)]
		x.anchors = append(x.anchors, anchor{gram, literal, int32(number), int32(offset), *head})
		*head = int32(len(x.anchors))
	}
}

// everydayText has the words of healthy logs. A gram that shares little with it
// will seldom stop the scan for nothing.
const everydayText = `Container containerID="containerName= container runtime kubelet.go kubelet_node_status.go ` +
	`kubernetes.io/ Kubernetes kube-system/ kube-apiserver kube-controller-manager kube-scheduler openshift- ` +
	`namespace Namespace: podUID="pod="PodSandbox sandbox "SyncLoop (PLEG): event for pod" ContainerStarted ` +
	`operationExecutor.VerifyControllerAttachedVolume started for volume MountVolume.SetUp succeeded ` +
	`successfully Successfully Started Starting Stopped Stopping systemd[1]: .service: Deactivated ` +
	`level=info msg="{"level":"info","ts":"caller":"etcdserver/ Failed to failed to error: err=" status ` +
	`request response connection resource received from with the is not for Readiness probe Liveness ` +
	`containerd machine-config-daemon certificate controller /var/lib/ directory Removed update node `

func (x *gramIndex) rarestOffset(literal string, alignment int) int {
	// Two given words in a row are rarer than any one word.
	const piece, oneWordPenalty = 4, 3
	best, least := alignment, x.width+oneWordPenalty
	for offset := alignment; offset+x.width <= len(literal) && least > 0; offset += x.stride {
		shared := 0
		if !strings.Contains(literal[offset+2:offset+x.width-2], " ") {
			shared = oneWordPenalty
		}
		for i := offset; i+piece <= offset+x.width; i++ {
			if strings.Contains(everydayText, literal[i:i+piece]) {
				shared++
			}
		}
		if shared < least {
			best, least = offset, shared
		}
	}
	return best
}

// first returns the offset of a literal in the first line that holds one, or -1.
func (p *prefilter) first(text []byte) int {
	// The indexes take turns, a window at a time, so that one with rare literals
	// does not run far past the other's hit at every call.
	const window = 4096
	for from := 0; from < len(text); from += window {
		first := -1
		for _, x := range p.indexes {
			if start := x.first(text, from, from+window); start >= 0 && (first < 0 || start < first) {
				first = start
			}
		}
		if first >= 0 {
			return first
		}
	}
	return -1
}

func (x *gramIndex) first(text []byte, from, to int) int {
	for at := x.sift(text, from, to); at >= 0; at = x.sift(text, at+x.stride, to) {
		gram := x.gramAt(text, at)
		for a := x.chain(gram); a != nil; a = x.anchor(a.next) {
			if a.isAt(text, at, gram) {
				return at - int(a.offset)
			}
		}
	}
	return -1
}

// all appends the number of each literal in text to found, once.
func (p *prefilter) all(text []byte, found []int) []int {
	for _, x := range p.indexes {
		for at := x.sift(text, 0, len(text)); at >= 0; at = x.sift(text, at+x.stride, len(text)) {
			gram := x.gramAt(text, at)
			for a := x.chain(gram); a != nil; a = x.anchor(a.next) {
				if a.isAt(text, at, gram) && !slices.Contains(found, int(a.number)) {
					found = append(found, int(a.number))
				}
			}
		}
	}
	return found
}

// sift returns the first of the positions from, from+stride and so on, below
// to, whose gram may be an anchor's; or -1. Nearly all time is spent here.
func (x *gramIndex) sift(text []byte, from, to int) int {
	sieve := x.sieve
	at := from
	if x.width == fastGram {
		const step = 4 * fastStride
		for last := min(to-step, len(text)-step-fastStride); at <= last; at += step {
			block := (*[step + fastStride]byte)(text[at:])
			if passes(sieve, binary.LittleEndian.Uint64(block[0:])) ||
				passes(sieve, binary.LittleEndian.Uint64(block[fastStride:])) ||
				passes(sieve, binary.LittleEndian.Uint64(block[2*fastStride:])) ||
				passes(sieve, binary.LittleEndian.Uint64(block[3*fastStride:])) {
				break
			}
		}
	}
	for end := min(to, len(text)-x.width+1); at < end; at += x.stride {
		if passes(sieve, x.gramAt(text, at)) {
			return at
		}
	}
	return -1
}

func passes(sieve *[1 << sieveWordBits]uint64, gram uint64) bool {
	hash := gram * hashFactor
	return sieveBits(hash)&^sieve[hash>>(64-sieveWordBits)] == 0
}

// sieveBits picks a gram's three bits within its word of the sieve.
func sieveBits(hash uint64) uint64 {
	return bitTriples[hash>>(64-sieveWordBits-tripleBits)%uint64(len(bitTriples))]
}

// bitTriples holds different words with three bits set. Loading one is faster
// than shifting the bits into place.
var bitTriples = func() (triples [1 << tripleBits]uint64) {
	for i := range triples {
		shape := i / 64
		triples[i] = bits.RotateLeft64(1|1<<(3+shape)|1<<(23+2*shape), i)
	}
	return triples
}()

func (x *gramIndex) gramAt(text []byte, at int) uint64 {
	if x.width == fastGram {
		return binary.LittleEndian.Uint64(text[at:])
	}
	return uint64(binary.LittleEndian.Uint32(text[at:]))
}

func (x *gramIndex) chain(gram uint64) *anchor {
	return x.anchor(x.buckets[gram*hashFactor>>(64-bucketBits)])
}

func (x *gramIndex) anchor(position int32) *anchor {
	if position == 0 {
		return nil
	}
	return &x.anchors[position-1]
}

func (a *anchor) isAt(text []byte, at int, gram uint64) bool {
	start := at - int(a.offset)
	end := start + len(a.literal)
	return a.gram == gram && start >= 0 && end <= len(text) && string(text[start:end]) == a.literal
}
