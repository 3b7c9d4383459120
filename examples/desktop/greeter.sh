# Asks for a name and greets it, until Cancel is pressed. It needs zenity.
while name=$(zenity --entry --title Greeter --text "Your name"); do
	printf 'Hello, %s!\n' "$name"
	zenity --info --title Greeting --no-markup --text "Hello, $name!"
done
exit 0
