# What people say about a report. Each entry is a regular expression that must match the whole
# message, in lower case, with no apostrophes, and without the courtesies at either end.
# A group called `name` holds the asset that is meant.
courtesies:
  - ok(ay|e)?|so|and|but|hm+|no|nope|nah|well|wait|hey|now|then|actually|please|pls|plz
  - thanks|thank you|thx|(can|could|would|will) you|(tell|show|give) (me|us)|for (me|us)|exactly
  - tolong|coba|mohon|dong|deh|sih|ya|yah|nih|kak|bisa|terus|lalu|jadi|makasih|terima kasih
why:
  - why|how come|how so|explain( (that|this|it|why|yourself|your reasoning))?
  - why (that|this|the first)( (one|table|job|asset|suspect))?|why it
  - (why|what makes you|how) (do |did |would )?(you )?(think|say|know|suspect|blame|pick|choose|conclude)( (so|that|this|it)( one)?| (its|it is|thats) (that|this|it)( one)?)?
  - why (do |did )?you (suspect|blame|pick|choose|think its|think it is) (?P<name>.+)
  - why is (?P<name>.+?) (the|a|your) (\w+ )?(suspect|cause|culprit|origin)
  - ((whats|what is|wheres|where is) )?(the |your )?(evidence|proof|reasoning)( for (that|this|it))?
  - (how (sure|confident|certain) are you|are you sure)( about (that|this|it))?
  - (kenapa|mengapa|kok)( (yang|yg))?( (itu|ini|begitu|gitu))?|jelaskan( alasannya)?
  - (apa |mana )?(bukti|alasan)nya( apa)?|yakin
  - why (not |isnt it |is it not |wasnt it |did you rule out )?(?P<name>\S+( \S+)?)
  - (could|couldnt|might) it be (?P<name>.+)
  - (kenapa|mengapa|kok) (bukan )?(?P<name>\S+)
affected:
  - (who|what|whos|whats)( else)?( is| are| was| gets)?( else)? (affected|impacted|hit|at risk)( by (this|that|it))?
  - (which|what) (dashboards|reports|teams|tables|assets|people) (are |is |were )?(affected|impacted|hit|at risk)( by (this|that|it))?
  - (who|what)( else)? does (this|that) (affect|impact|hit)
  - ((whats|what is|how big is) )?(the )?(full )?(impact|blast radius)( of (this|that))?|how bad is (it|this)
  - who (should|do|must) (i|we) (need to )?(tell|notify|warn|inform)
  - (siapa|apa|dashboard (apa|mana))( saja| aja)?( yang| yg)? (terdampak|terpengaruh|(ter)?kena( dampak(nya)?)?)
  - (apa )?dampaknya( apa)?( saja| aja)?
exclude:
  - (i (dont|do not) think (its|it is)|(its|it is|thats|that is|it was)( definitely| probably)? not|it (isnt|wasnt|cant be|cannot be)|not) (?P<name>.+)
  - (rule out|exclude|ignore) (?P<name>.+)|rule (?P<name2>.+) out
  - (?P<name>\S+( \S+){0,2}) (is not|isnt) (it|the (root )?(cause|problem|culprit|issue))
  - (?P<name>\S+( \S+){0,2}) is (fine|ok|a red herring)
  - ((itu|ini|penyebabnya|masalahnya) )?bukan (karena |di )?(?P<name>.+)|(abaikan|kecualikan) (?P<name2>.+)
  - (?P<name>\S+) bukan (penyebab|masalah)nya
again:
  - (check|look|try|run|investigate)( (it|this|that))? (again|once more)|re-?(check|run|investigate)( (it|this|that))?
  - (is|has) (it|this|that) (been )?(fixed|resolved|recovered)( yet)?|(fixed|resolved) yet|any (update|change)s?
  - (is (it|this|that) )?still (broken|failing|late|stale|happening)
  - (cek|periksa|selidiki|lihat) (lagi|ulang|kembali)|(apakah |apa )?(sudah|udah) (beres|pulih|diperbaiki|normal)( belum)?
summary:
  - (summari[sz]e|sum up|recap)( (this|that|it|the (report|incident)))?( (for|to) (the |our |my |an? )?(stakeholders?|exec\w*|leadership|management|business|managers?|boss|customers?|non.technical \w+))?
  - ((write|draft|make|prepare) )?((me|us) )?(an? |the )?(short |quick )?((stakeholder|exec\w*|status|business) (summary|update)|summary|tl;?dr)( (for|to) .+)?
  - (write|draft|make|prepare) (an? )?(update|message|note) (for|to) .+
  - explain (this|that|it) (to|for) .+|(explain (this|that|it) )?in plain (english|words|language)
  - (ringkas(kan)?|rangkum(kan)?|buat(kan)? (ringkasan|rangkuman)|ringkasan(nya)?)( (ini|itu))?( (untuk|buat) .+)?
timeline:
  - ((whats|what is) )?(the )?(full |whole )?timeline|when did (it|this|that) (start|begin|break)
  - (bagaimana )?(kronologi|linimasa)(nya)?|sejak kapan|kapan mulai(nya)?
next:
  - how (do|can|should) (i|we) (fix|resolve|repair) (it|this|that)|how to fix( (it|this|that))?
  - what (should|do|can) (i|we) do( (next|first|about (it|this|that)))?|what next|whats next
  - ((what are|whats|what is) )?(the )?(next steps?|fix)
  - (bagaimana|gimana) (cara )?(memperbaiki|benerin)(nya)?|(apa )?langkah (selanjut|berikut)nya( apa)?
checked:
  - what( else)? (did you|have you|was|has been) (check|rule|look)(ed|d)?( out| at)?
  - apa( saja| aja)? (yang|yg) (sudah )?(dicek|diperiksa)
# Ways to mean the first suspect without naming it.
first_suspect:
  - (that|this|the first)( (one|table|job|asset|suspect))?|it|((yang|yg) )?(itu|ini)
