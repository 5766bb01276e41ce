<View>
  <Header value="Which people, places and organisations does this page name?"/>
  <HyperTextLabels name="entities" toName="page">
    <Label value="person"/>
    <Label value="place"/>
    <Label value="organisation"/>
  </HyperTextLabels>
  <HyperText name="page" value="$html"/>
</View>
