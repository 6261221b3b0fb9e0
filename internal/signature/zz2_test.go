package signature
import ("testing";"os";"encoding/json";"bytes";"fmt";"slices";"time")
func TestHot(t *testing.T){
 raw,_:=os.ReadFile("/tmp/lead/lits.json"); var lits [][]string; json.Unmarshal(raw,&lits)
 text,_:=os.ReadFile("/tmp/lead/lines.txt")
 var ps []*prefilter
 for _,n:=range []int{len(lits)/10,len(lits)}{
  all:=slices.Concat(lits[:n]...); slices.Sort(all); all=slices.Compact(all); ps=append(ps,newPrefilter(all))}
 var ls [][]byte
 for l:=range bytes.Lines(text){ _,l,_=bytes.Cut(l,[]byte(" ")); ls=append(ls,l)}
 var d [2][]time.Duration; var room [16]int; var sum byte
 for r:=range 2000{ part:=ls[r%39*500:][:500]
  for _,l:=range part{for i:=0;i<len(l);i+=32{sum+=l[i]}}
  t0:=time.Now(); for _,l:=range part{ps[r%2].all(l,room[:0])}; d[r%2]=append(d[r%2],time.Since(t0)/500)}
 slices.Sort(d[0]);slices.Sort(d[1]); fmt.Println(d[0][100],d[1][100],d[0][500],d[1][500],sum)
}
