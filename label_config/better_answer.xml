<View>
  <Text name="question" value="$question"/>
  <Header value="Which reply helps the customer more?"/>
  <Pairwise name="better" toName="first,second"/>
  <Text name="first" value="$first"/>
  <Text name="second" value="$second"/>
</View>
