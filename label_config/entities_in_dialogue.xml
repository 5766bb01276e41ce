<View>
  <Header value="Which people, places and organisations do the speakers name?"/>
  <ParagraphLabels name="entities" toName="dialogue">
    <Label value="person"/>
    <Label value="place"/>
    <Label value="organisation"/>
  </ParagraphLabels>
  <Paragraphs name="dialogue" value="$dialogue" layout="dialogue"/>
</View>
