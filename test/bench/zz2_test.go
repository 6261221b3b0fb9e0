package bench
import ("testing";"time";"fmt";"github.com/nodediag/nodediag/internal/signature";"github.com/nodediag/nodediag/internal/catalog")
func TestNothing(t *testing.T){ for range 3 {results.rows=nil; testing.Benchmark(func(b *testing.B){BenchmarkLineThatMatchesNothing(b)}); fmt.Print(results.rows[:2])}
 s:=signature.Builtin(); c:=catalog.Builtin(); for range 3{t0:=time.Now(); signature.Compile(s,c); fmt.Println(time.Since(t0))}}
