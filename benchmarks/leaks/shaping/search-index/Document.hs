{-# LANGUAGE OverloadedStrings #-}

module Document (Document (..), download, decode) where

import qualified Data.Text as Text

data Document = Document {uri :: !Text.Text, title :: !Text.Text, mentions :: !Int}

download :: Int -> Text.Text
download n = Text.concat ["{\"uri\":\"/wiki/", number, "\",\"title\":\"Topic ", topic, "\",\"body\":\"", body, "\"}"]
  where
    number = Text.pack (show n)
    topic = Text.pack (show (n `mod` 40))
    body = Text.replicate (500 + n `mod` 90) ("a paragraph on rivers and bridges, see page " <> number <> ". ")

member :: Text.Text -> Text.Text -> Text.Text
member key json = Text.takeWhile (/= '"') (Text.drop (Text.length marker) (snd (Text.breakOn marker json)))
  where
    marker = "\"" <> key <> "\":\""

decode :: Text.Text -> Document
decode json = Document (member "uri" json) (member "title" json) (Text.count "rivers" (member "body" json))
