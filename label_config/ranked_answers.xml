<!-- Each entry of $replies needs an id, and a title or a body. -->
<View>
  <Text name="question" value="$question"/>
  <List name="replies" value="$replies"/>
  <Header value="Which replies help the customer most?"/>
  <Ranker name="order" toName="replies"/>
</View>
