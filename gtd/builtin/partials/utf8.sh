# Copies its input with a "?" for each byte that is not part of UTF-8 text.
utf8() {
  LC_ALL=C awk '
    BEGIN {
      more = "[\200-\277]"
      three = "(\340[\240-\277]|[\341-\354\356\357]" more "|\355[\200-\237])" more
      four = "(\360[\220-\277]|[\361-\363]" more "|\364[\200-\217])" more more
      wide = "[\302-\337]" more "|" three "|" four "|[\200-\377]"
    }
    {
      gsub("[\001-\010\013-\037\177]", "")
      # The longest match wins, so only a stray byte ends up alone between two marks.
      gsub(wide, "\001&\002")
      gsub("\001[\200-\377]\002", "?")
      gsub("[\001\002]", "")
      print
    }'
}
